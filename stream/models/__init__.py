"""Rating models: the contract, the loops that run one, and a folder for each family."""
