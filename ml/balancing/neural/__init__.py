"""The learned balancing methods: NN-DCB, and neural diving with neural branching."""
