"""GMM-WAE: a Gaussian prior for each style."""
