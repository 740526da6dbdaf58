"""Tickets out of the files that people write and that trackers export. `reading` is the way in.

A file is first cut into records, by `json_file` or `csv_file`. A field of a record then either has a job, such as the
title or the state, or is a tracker's bookkeeping, or goes into the description. So a field that nobody foresaw is kept.
"""

MAX_IMPORT_BYTES = 16 * 2**20
