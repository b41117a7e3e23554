"""Prints the token that AWS's own signer makes for a region at a time such as 20260101T000000Z.

The keys are those of the AWS_ variables.
"""

import importlib
import sys
from datetime import UTC, datetime
from unittest import mock

region: str = sys.argv[1]
time: datetime = datetime.strptime(sys.argv[2], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)

# The package has no type annotations.
signer = importlib.import_module("aws_msk_iam_sasl_signer.MSKAuthTokenProvider")
with mock.patch("botocore.auth.get_current_datetime", return_value=time):
    print(signer.generate_auth_token(region)[0])
