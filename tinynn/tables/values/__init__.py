"""Turns text into numbers, dates and categories, the same way for files, frames and lists."""
