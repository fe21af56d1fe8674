"""The one training loop: devices, precision, schedules and checkpoints."""
