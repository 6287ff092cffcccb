"""Turns a sensor's stream, with a row for each sample, into a table with a row for each window.

channels    which columns are signals, and how finely each is read
clock       the time column, which is no signal but shows pauses and uneven sampling
recordings  where windows may lie, and which of them are held out together
cutting     the overlapping windows of a training stream, and those that a score counts
front_end   the features of a window, computed by the C that an exported header holds
"""
