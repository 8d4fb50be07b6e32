"""A self-signed certificate for loopback."""

import subprocess


def make_certificate(directory):
    """Returns the paths of the certificate and of its key."""
    certificate, key = directory / "cert.pem", directory / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 1"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    return certificate, key
