"""Hugging Face models, from the hub or a folder. Finding one imports no PyTorch."""

import hashlib
import json
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from runtally.plugin import InputError
from runtally.plugin.extras import require_extra
from runtally.plugin.files.paths import locate

# transformers imports lazily and changes global state as it loads, neither of it safe in threads.
_LOADING = threading.Lock()
# Training leaves these beside a model. They are large, and change no prediction.
_TRAINING_FILES = ("optimizer", "scheduler", "rng_state", "trainer_state", "training_args")


@dataclass(frozen=True)
class Checkpoint:
    """A Hugging Face model that has been found, but not loaded.

    Attributes:
        source: Its name on the hub or, if it `is_local`, its folder.
        revision: The hub's commit, or a hash of the folder's files.
        config: The content of its config.json.
    """

    source: str
    revision: str
    is_local: bool
    config: dict[str, Any]

    def load(self, head: str, device: str | None = None) -> tuple[Any, Any]:
        """Load the tokenizer, and the model with a head such as `SequenceClassification`.

        Raises:
            InputError: It cannot be loaded, or has no weights for that head.
        """
        with _LOADING:
            import torch
            import transformers

            transformers.logging.set_verbosity_error()
            transformers.logging.disable_progress_bar()
            revision = None if self.is_local else self.revision
            pinned = {"trust_remote_code": False, "revision": revision}
            try:
                tokenizer = transformers.AutoTokenizer.from_pretrained(self.source, **pinned)
                model, report = getattr(transformers, f"AutoModelFor{head}").from_pretrained(
                    self.source, output_loading_info=True, dtype=torch.float32, **pinned
                )
                model.to(device or "cpu").eval()
            except Exception as error:
                raise InputError(f"{self.source} cannot be loaded: {_first_line(error)}") from error
        if missing := sorted(report["missing_keys"]):
            raise InputError(
                f"{self.source} has no weights for {missing[0]}, so its answers would be random",
                hint=f"Name a model that was trained for {head}.",
            )
        return tokenizer, model


def find_checkpoint(name: str, folder: Path) -> Checkpoint:
    """Find a model by its path from `folder`, or by its name on the hub with any `@REVISION`.

    Raises:
        InputError: There is no such model, or the `hf` extra is not installed.
    """
    require_extra("hf", ["torch", "transformers"], name)
    local = locate(folder, name)
    if local.is_dir():
        return Checkpoint(str(local), _content_hash(local), True, _config(local / "config.json"))
    from huggingface_hub import hf_hub_download

    repository, _, revision = name.partition("@")
    try:
        path = Path(hf_hub_download(repository, "config.json", revision=revision or None))
    except Exception as error:
        hint = "Check its name. Offline, set HF_HUB_OFFLINE=1 or name a folder."
        raise InputError(
            f"the model {name} was not found: {_first_line(error)}", hint=hint
        ) from error
    return Checkpoint(repository, path.parent.name, False, _config(path))


def _config(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        hint = "Save the whole model with save_pretrained."
        raise InputError("is missing or damaged", where=path, hint=hint) from error


def _content_hash(folder: Path) -> str:
    content = xxh3_128()
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith((".", *_TRAINING_FILES)):
            content.update(f"{path.name} {path.stat().st_size}\n".encode())
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: content)
    return content.hexdigest()


def _first_line(error: Exception) -> str:
    return (str(error).strip() or repr(error)).splitlines()[0][:200].rstrip(".")
