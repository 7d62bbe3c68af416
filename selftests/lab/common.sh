# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# Where the lab's scripts find things. TMK_BUILD is make's O (default build).

LAB_DIR=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR
. "$LAB_DIR/../guest/common.sh"

TMK_BUILD=$(realpath -m "${TMK_BUILD:-$TOP/build}")
export TMK_BUILD
TIDEMARK=$TMK_BUILD/tidemark
LAB=$TMK_BUILD/lab
