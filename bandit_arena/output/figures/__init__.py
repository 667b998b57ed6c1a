"""The figures. Each says which kind of regret it shows, over how many seeds."""
