"""The server's settings. Each comes from the variable of its name with STEADYCELL_ in front."""

from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import platformdirs
import psutil
from pydantic import ByteSize, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from steadycell.errors import InputError
from steadycell.io.limits import MAX_UPLOAD_BYTES

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PREFIX = "STEADYCELL_"


class Settings(BaseSettings):
    """Sizes may carry a unit, as in 50GB."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("steadycell"))
    database_url: str | None = Field(None, description="SQLite in the data folder, if not set.")
    broker_url: str | None = Field(None, description="SQLite in the data folder, if not set.")

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    public_url: str | None = Field(None, description="What users type, with any sub-path.")
    accounts: bool = Field(False, description="Without them, one token lets one user in.")
    token: str | None = Field(None, repr=False, description="That token; else a new one.")

    workers: int | None = Field(None, ge=0, description="How many `serve` starts.")
    warm: bool = Field(True, description="Whether a new worker loads its kernels when idle.")
    worker_memory: ByteSize = Field(
        default_factory=lambda: ByteSize(psutil.virtual_memory().total),
        description="A job that needs more is refused.",
    )
    lease_seconds: float = Field(60, ge=1, description="How long a silent worker keeps its work.")
    max_running_jobs: int = Field(3, ge=1, description="For each user; further jobs wait.")
    max_queued_jobs: int = Field(200, ge=1, description="For each user; further jobs are refused.")

    max_upload: ByteSize = Field(ByteSize(MAX_UPLOAD_BYTES), description="For one data set.")
    quota: ByteSize = Field(ByteSize(100 * 10**9), description="For each account; 0 is no limit.")
    min_free_disk: ByteSize = Field(ByteSize(200 * 10**6), description="Kept for the database.")
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("public_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and (urlsplit(url).scheme not in ("http", "https") or "?" in url):
            raise ValueError("give an address such as https://example.org/steadycell")
        return url and url.rstrip("/")

    @property
    def own_url(self) -> str:
        """Where this machine reaches the web process."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def url(self) -> str:
        return self.public_url or self.own_url

    @property
    def root_path(self) -> str:
        return urlsplit(self.url).path


def load_settings(**options: Any) -> Settings:
    """The environment's settings, under those of `options` that are not None."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = (
            f"{_PREFIX}{str(fault['loc'][0]).upper()}: "
            f"{fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()
        )
        raise InputError(" ".join(faults)) from None
