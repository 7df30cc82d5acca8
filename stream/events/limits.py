"""The bounds on an input event. Anything past them is rejected."""

MAX_RECORD_BYTES = 512 * 1024
MAX_NESTING = 200
MAX_NAME_LENGTH = 256
MAX_SCORE = 100_000
MAX_SHOTS = 30_000
MAX_WEIGHT = 1_000.0
MAX_COUNTER = 2**53 - 1  # The largest whole number that every JSON parser keeps exact.
MAX_PLAYERS = 20_000
MAX_SIDE_SCORE = 1e12
MAX_LABELS = 32
MAX_MINUTE = 10_000
MAX_TRUSTED = 100
MAX_WITHIN_HOURS = 24
