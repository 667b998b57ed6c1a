"""The Gymnasium envs."""
