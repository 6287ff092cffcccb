"""The `tinynn` command: arguments and printing only."""
