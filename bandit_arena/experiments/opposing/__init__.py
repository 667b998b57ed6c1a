"""The adversary's seat: an env to train in, and the trained model as an adversary."""
