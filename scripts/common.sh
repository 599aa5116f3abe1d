# What the scripts share. They install into one cache folder, and each does only what is lacking.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${DAPDBG_CACHE:-$HOME/.cache/dapdbg}
TOOLS=$CACHE/tools/bin
VERSIONS=(3.10 3.11 3.12 3.13 3.14 3.14t 3.15)
PROCESSORS=(x86_64 aarch64)
PORTABLE=$CACHE/portable
ARCHIVES=$CACHE/archives
cd "$ROOT"

python_of() { echo "$CACHE/python/$1/bin/python"; }
conda_python() { [[ $1 == *t ]] && echo "python-freethreading=${1%t}" || echo "python=$1"; }

apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${Status}' "$package" 2>/dev/null) == *" installed" ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# pip_install PYTHON ARGUMENTS...
pip_install() {
  local python=$1
  shift
  SSL_CERT_FILE=${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt} \
    "$TOOLS/uv" pip install --quiet --compile-bytecode --python "$python" "$@"
}

# conda_create FOLDER PACKAGES..., from conda-forge.
conda_create() {
  local folder=$1 tool
  shift
  [[ ! -e $folder/.complete ]] || return 0
  tool=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  [[ -d $folder/bin ]] && compgen -G "$folder/conda-meta/*.json" >/dev/null ||
    "$tool" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" ||
    return 1
  touch "$folder/.complete"
}

# The same, for what has no other source: a failure ends the script.
conda_require() {
  conda_create "$@" && return
  echo "Cannot install ${*:2} from conda-forge. That needs micromamba, mamba or conda on PATH." >&2
  exit 1
}

# npm in the VS Code extension's folder, with code-server's Node.js where that is installed.
extension_npm() { (cd clients/vscode && PATH=$CACHE/editors/bin:$PATH npm "$@"); }
