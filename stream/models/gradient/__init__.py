"""The gradient-descent models of Lasek and Gagolewski."""
