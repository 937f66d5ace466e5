"""How the model is fitted: expectation propagation, and updates between fits."""
