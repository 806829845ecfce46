#!/bin/sh
# Installs the Debian or Ubuntu packages that a job needs and this machine lacks.
#
#   tools/setup.sh run|test|bench|fuzz-parsers|everything [MORE PACKAGES]
set -eu

# The compiler for each target is the machine's own, or else a cross compiler.
case $(uname -m) in
x86_64) x86_c='' x86_cpp='' ;;
*) x86_c='gcc-x86-64-linux-gnu libc6-dev-amd64-cross' x86_cpp='g++-x86-64-linux-gnu' ;;
esac

# Weft itself needs GCC 16 or a recent Clang. GCC of any version assembles and links its output.
weft_c=''
make --no-print-directory -C "$(dirname "$0")/.." check-compiler >/dev/null 2>&1 || weft_c=clang-22

run="$weft_c gcc libc6-dev qemu-user gcc-riscv64-linux-gnu libc6-dev-riscv64-cross $x86_c"
test="$run g++ $x86_cpp python3-pytest python3-pytest-xdist"
bench="$run g++ $x86_cpp g++-riscv64-linux-gnu clang-22 lld-22 python3 time"
fuzz_parsers='gcc libc6-dev clang-22 libclang-rt-22-dev'
# Only some tests use these, and they are skipped where the tool is absent.
optional='llvm-22 gdb-multiarch chromium graphviz'

case ${1:-} in
run) required=$run ;;
test) required=$test ;;
bench) required=$bench ;;
fuzz-parsers) required=$fuzz_parsers ;;
everything) required="$test $bench $fuzz_parsers $optional" ;;
*)
    echo "usage: $0 run|test|bench|fuzz-parsers|everything [MORE PACKAGES]" >&2
    exit 2
    ;;
esac
shift
required=$(printf '%s\n' $required "$@" | sort -u)

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. Weft needs the equivalents of:" $required
    exit 0
fi

installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
missing=$(echo "$required" | grep -vxF "$installed") || exit 0

echo "Installing missing packages:" $missing
as_root=''
if [ "$(id -u)" != 0 ]; then
    as_root=sudo
    command -v sudo >/dev/null || {
        echo "That needs root, and sudo is absent. As root, run: apt-get install" $missing >&2
        exit 1
    }
fi
$as_root apt-get update -qq

# Not every release has every version of Clang. What needs a missing one says so when it runs.
offered=$(apt-cache show $missing 2>/dev/null | sed -n 's/^Package: //p' | sort -u)
if absent=$(echo "$missing" | grep -vxF "$offered"); then
    echo "This release does not offer:" $absent >&2
fi
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $offered
