"""Runs the `tinynn` command. It holds only arguments and printing."""
