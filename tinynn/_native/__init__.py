"""The only code that touches the compiled core: arrays to pointers, statuses to exceptions."""
