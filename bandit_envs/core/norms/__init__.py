"""Projections in the norms that AdaGrad and Online Newton Step use."""
