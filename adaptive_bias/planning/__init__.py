"""Questions that take several simulations to answer."""
