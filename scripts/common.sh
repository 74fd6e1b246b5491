# shellcheck shell=bash
# What .ci/run, scripts/proof and scripts/matrix share.
export RUST_BACKTRACE=0

# Print the first Python, from the PATH or from pyenv, whose version passes a test.
find_python() {
    local candidate
    for candidate in python3 python3.{11..15} "$(pyenv root 2>/dev/null)"/versions/3.1[1-9]*/bin/python; do
        if "$candidate" -c "import sys, venv; sys.exit(not sys.version_info[:2] $1)" 2>/dev/null; then
            "$candidate" -c "import sys; print(sys.executable)"
            return
        fi
    done
}

# zarr-python's newest releases need Python 3.12, so that is preferred.
PYTHON=${PYTHON:-$(find_python ">= (3, 12)")}
export PYTHON=${PYTHON:-python3}

# Install those of some Debian packages that are missing, if this user can install packages.
install_debian() {
    if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null && ! dpkg -s "$@" >/dev/null 2>&1; then
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends "$@" >/dev/null
    fi
}
