"""Tables, what moved them, and draws made from them."""
