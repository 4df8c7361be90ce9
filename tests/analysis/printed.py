import csv
import io

from tests.commands import schokoly


def csv_rows(*words):
    """What a command prints as CSV. It must succeed."""
    result = schokoly(*words, "--format", "csv")
    assert result.status == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))
