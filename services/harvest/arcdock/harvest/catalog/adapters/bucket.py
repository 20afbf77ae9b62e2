"""An S3 bucket as the target of catalogs."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from datetime import timedelta

from obstore.exceptions import BaseError
from obstore.store import S3Store

from arcdock.kernel.errors import UnavailableError


class Bucket:
    def __init__(
        self, url: str, *, endpoint: str | None, region: str, key_id: str, secret: str
    ) -> None:
        self.name = f"{endpoint or region} {url}"
        self._store = S3Store.from_url(
            url,
            region=region,
            access_key_id=key_id,
            secret_access_key=secret,
            config={"endpoint": endpoint} if endpoint else {},
            client_options={"allow_http": endpoint is not None, "timeout": timedelta(minutes=2)},
            # The next round of publishing tries again.
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=30)},
        )

    async def stamp(self, path: str) -> str | None:
        with _reaching():
            try:
                found = await self._store.head_async(path)
            except FileNotFoundError:
                return None
        return found["e_tag"] or str(found["last_modified"])

    async def put(self, path: str, media_type: str, pieces: AsyncIterator[bytes]) -> None:
        """A multipart upload, which S3 shows only once it is complete."""
        with _reaching():
            await self._store.put_async(
                path, pieces, attributes={"Content-Type": media_type}, max_concurrency=2
            )


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        cause = OSError(str(error).partition("\n\nDebug source")[0])
        raise UnavailableError("The catalogs' bucket cannot be written.") from cause
