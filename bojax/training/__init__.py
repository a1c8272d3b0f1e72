"""Configs, input, losses, the step, the loop and checkpoints."""
