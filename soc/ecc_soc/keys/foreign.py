"""Names the well-formed files of other tools, which are given by mistake as keys or signatures."""

import re
import zlib
from contextlib import suppress
from typing import Any

from asn1crypto import cms, crl, tsp

from . import der

_SSH = "an OpenSSH signature (SSHSIG): check it with `ssh-keygen -Y verify`"
_PGP = "OpenPGP data: use it with `gpg`"
_CMS = "a CMS (PKCS#7) message: use it with `openssl cms` or `openssl pkcs7`"
_JWS = "a JSON Web Signature or Token (JWS), whose signature covers its own header"

_TEXTS = {
    r"-----BEGIN SSH SIGNATURE": _SSH,
    r"-----BEGIN PGP": _PGP,
    r"-----BEGIN (CMS|PKCS ?#?7)|application/(x-)?pkcs7-": _CMS,
    r"\Auntrusted comment:|\ARW[Q-T][\w+/]{53}\Z": "a minisign or signify file",
    r"\A\"?(Bearer )?eyJ[\w-]+(\.[\w-]*){4}\"?\Z": "a JSON Web Encryption (JWE)",
    r"\A\"?(Bearer )?eyJ[\w-]+\.[\w-]*\.[\w-]*\"?\Z|\"protected\" ?: ?\"eyJ": _JWS,
    r"\"payloadType\"": "a DSSE envelope",
    r"vnd\.dev\.sigstore|\"base64Signature\"": "a Sigstore bundle: check it with `cosign`",
    r"PuTTY-User-Key-File": "a PuTTY key: convert it with `puttygen -O private-openssh`",
    r"---- BEGIN SSH2 ENCRYPTED": "an ssh.com private key: convert it with `ssh-keygen -i`",
    r"AGE-SECRET-KEY-1|\Aage1[a-z0-9]{58}\Z|BEGIN AGE |\Aage-encryption": "a key or file of `age`",
    r"<RSAKeyValue>": "an RSA key in .NET's XML: convert it to PEM",
    r"\A[0-9a-f]{40,128} [ *].*[g-z.]": "a list of digests, as from `sha256sum`",
    r"xmldsig#": "an XML signature: check it with `xmlsec1`",
    r"\A<(\?xml|!DOCTYPE|html)": "an XML or HTML document",
}
# Each is long enough that no bare signature starts so by chance.
_STARTS = {
    rb"SSHSIG": _SSH,
    rb"\xd2\x84[\x43-\x58].?\xa1\x01[\x26\x27\x38].{1,40}\x58": "a COSE message",
    rb"\x1f\x8b\x08[\0\x08].{4}[\0\2\4][\0\3\xff]": "gzip's data: unpack it first",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG\r\n": "a PNG image",
    rb"PK\x03\x04.\0": "a ZIP archive",
    rb"\x7fELF[\1\2][\1\2]\x01": "an ELF program",
    rb"\xfe\xed\xfe\xed\0\0\0": "a Java key store: convert it with `keytool`",
}
# The first packet of a signature, a key or a signed message: its tag, length, version and so on.
_PGP_PACKET = re.compile(
    rb"(\x88.|\x89[\0-\x1f].|\xc2[\0-\xbf]|\xc2[\xc0-\xdf].)"
    rb"[\4-\6][\0\1][\1\3\x11\x13\x16\x1b\x1c][\1-\3\x08-\x0e]\0.{1,3}[\5\x16\x22][\2\x21\x82]"
    rb"|([\x94\x98\xc5\xc6].|[\x95\x99\xc5\xc6]..)\x04.{4}"
    rb"([\1\x11][\4\x08\x0c\x10]\0.{128,}\xb4|[\x12\x13\x16][\5\x08-\x0a][\x2a\x2b][\6\x24\x81\x86])"
    rb"|[\x90\xc4]\x0d\x03[\0\1][\1-\x0e]",
    re.DOTALL,
)
_PGP_COMPRESSION = {b"\xa3\x01": -zlib.MAX_WBITS, b"\xa3\x02": zlib.MAX_WBITS}
_STRUCTURES: dict[Any, str] = {
    cms.ContentInfo: _CMS,
    crl.CertificateList: "a certificate revocation list",
    tsp.TimeStampResp: "a time stamp: check it with `openssl ts`",
}


def foreign_text(text: str) -> str | None:
    """Returns what a text is, if it is in a known format that is not read here."""
    text = text.strip()
    return next((what for mark, what in _TEXTS.items() if re.search(mark, text)), None)


def foreign_bytes(content: bytes) -> str | None:
    """Returns what a binary file is, if it is in a known format that is not read here."""
    for mark, what in _STARTS.items():
        if re.match(mark, content, re.DOTALL):
            return what
    if _is_openpgp(content):
        return _PGP
    der.check_lengths(content)
    for structure, what in _STRUCTURES.items():
        with suppress(*der.MALFORMED):
            value = structure.load(content, strict=True)
            if value[0].native:
                return what
    return None


def _is_openpgp(content: bytes) -> bool:
    if bits := _PGP_COMPRESSION.get(content[:2]):
        with suppress(zlib.error):
            content = zlib.decompressobj(bits).decompress(content[2:], 16)
    return _PGP_PACKET.match(content) is not None
