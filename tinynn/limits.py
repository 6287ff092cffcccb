"""Sizes past which tinynn refuses, all far above real use."""

MAX_LAYERS = 1_000
MAX_WIDTH = 100_000  # inputs or neurons in one layer
MAX_PARAMETERS = 50_000_000  # in one network
MAX_ROWS = 2**32 - 1  # in one training set: the shuffle index has 32 bits
MAX_COLUMNS = 20_000  # in one table
MAX_CATEGORIES = 100_000  # in one column; rarer ones count as unknown
MAX_RAMP_SPANS = 5_000_000  # in one model: the knots that each ramp spans, added up
MAX_CLASSES = 1_000
MAX_NETWORKS = 1_000  # in one estimator
MAX_MODEL_BYTES = 2**30  # a model file: the largest network with Adam's state takes 600 MB
MAX_DESCRIPTION_BYTES = 2**25  # the part of a model file that is not arrays: names, settings
MAX_DESCRIPTION_GROUPS = 1_000_000  # its lists and dicts, each of which costs far more in memory
MAX_ROW_BYTES = 2**24  # in one row of a CSV file
MAX_COMPARED_WORK = 5 * 10**9  # multiply-adds that compare asks of plain Python: some minutes
MAX_COMPARED_VALUES = 15 * 10**6  # floats that it holds in lists, at 32 bytes each
MAX_LM_PARAMETERS = 5_000  # for Levenberg-Marquardt, whose matrices then take 200 MB each
MIN_WINDOW = 4  # samples, so that each quarter of a window has one
MAX_WINDOW = 32_768  # samples: the front end's sums have 32 bits
