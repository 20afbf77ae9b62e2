"""What a folder and a bucket must both do."""

import random

import pytest

from arcdock.harvest.catalog.adapters.bucket import Bucket
from arcdock.harvest.catalog.adapters.folder import Folder
from arcdock.kernel.errors import UnavailableError
from tests.support.s3 import BUCKET, KEY_ID, SECRET

MIB = random.Random(0).randbytes(1 << 20)


def bucket(s3, prefix, secret=SECRET):
    url = f"s3://{BUCKET}/{prefix}"
    return Bucket(url, endpoint=s3.endpoint, region="us-east-1", key_id=KEY_ID, secret=secret)


async def pieces(*steps):
    for step in steps:
        if callable(step):
            step()
        else:
            yield step


async def test_a_file_in_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    await check_replacing(Folder(tmp_path), (tmp_path / "in/a.json").read_bytes)


async def test_a_file_in_a_bucket_is_replaced_whole_or_not_at_all(s3, rdi):
    await check_replacing(bucket(s3, f"{rdi}/"), lambda: s3.read(rdi, "in/a.json"))


async def check_replacing(target, read):
    def fail():
        raise UnavailableError("It broke.")

    assert await target.stamp("in/a.json") is None
    await target.put("in/a.json", "application/json", pieces(b"old"))
    stamp = await target.stamp("in/a.json")

    with pytest.raises(UnavailableError):
        await target.put("in/a.json", "application/json", pieces(*[MIB] * 6, fail))
    assert (read(), await target.stamp("in/a.json")) == (b"old", stamp)

    meanwhile = []
    steps = pieces(*[MIB] * 6, lambda: meanwhile.append(read()), b"end")
    await target.put("in/a.json", "application/json", steps)
    assert meanwhile == [b"old"]
    assert read() == MIB * 6 + b"end"
    assert await target.stamp("in/a.json") not in (stamp, None)


async def test_a_folder_is_rid_of_what_a_crash_left(tmp_path):
    (tmp_path / ".a.json~0123").write_text("half")
    await Folder(tmp_path).put("a.json", "application/json", pieces(b"whole"))
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


async def test_a_wrong_secret_is_no_missing_file_and_is_not_quoted(s3, rdi):
    with pytest.raises(UnavailableError) as raised:
        await bucket(s3, rdi, secret="wrong-secret").stamp("a.json")
    assert "403" in str(raised.value.__cause__)
    assert "wrong-secret" not in str(raised.value.__cause__)
