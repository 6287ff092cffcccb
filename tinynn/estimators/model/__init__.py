"""What a fit leaves behind: all that predicts, and all that is stored."""
