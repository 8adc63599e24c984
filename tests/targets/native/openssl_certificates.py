"""A binding parses certificates and forgets X509_free. No object points to them."""

import ctypes
import ssl

TRUSTED = [ssl.create_default_context() for _ in range(8)]
CERTIFICATES = TRUSTED[0].get_ca_certs(binary_form=True)
CRYPTO = ctypes.CDLL("libcrypto.so.3")
CRYPTO.d2i_X509.restype = ctypes.c_void_p


def is_well_formed(der):
    cursor = ctypes.c_char_p(der)
    return CRYPTO.d2i_X509(None, ctypes.byref(cursor), ctypes.c_long(len(der))) is not None


def grow():
    for number in range(4000):
        assert is_well_formed(CERTIFICATES[number % len(CERTIFICATES)])
