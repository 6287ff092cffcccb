"""The playground: one HTML file that runs csrc/neuron.c and layer.c in a browser.

web/ has the page, and wasm/ the C that joins it to those two files.
"""
