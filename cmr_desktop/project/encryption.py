"""Encrypting a project's parts with AES-256-GCM, under a key that scrypt makes of a passphrase."""

import secrets
import unicodedata
from dataclasses import dataclass, field

SHORTEST_PASSPHRASE = 10
_NONCE_BYTES = 12


class WrongKey(Exception):
    pass


@dataclass(frozen=True)
class Key:
    salt: str
    secret: bytes = field(repr=False)

    @classmethod
    def of(cls, passphrase: str, salt: str | None = None) -> "Key":
        """Slow on purpose, so a key is made once and kept while its project is open."""
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

        salt = salt or secrets.token_hex(16)
        # An accent can be typed as one character or as two.
        typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
        return cls(salt, Scrypt(bytes.fromhex(salt), 32, n=2**17, r=8, p=1).derive(typed))

    def seal(self, content: bytes | memoryview, context: str) -> bytes:
        """`context` is authenticated too, so a part cannot be moved to another place or save."""
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + AESGCM(self.secret).encrypt(nonce, content, context.encode())

    def unseal(self, sealed: bytes, context: str) -> bytes:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce, content = sealed[:_NONCE_BYTES], memoryview(sealed)[_NONCE_BYTES:]
        try:
            return AESGCM(self.secret).decrypt(nonce, content, context.encode())
        except InvalidTag:
            raise WrongKey from None
