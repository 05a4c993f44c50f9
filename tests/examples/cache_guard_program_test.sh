#!/usr/bin/env bash
# Runs the cache guard program, whose path is the argument. It checks every answer itself.
set -euxo pipefail
with_redis=$(dirname "$0")/../../examples/cache_guard/with-redis
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$with_redis" "$1" "$scratch/rows.db" | tee "$scratch/out"
read -r _ _ plain_calls plain_queries _ < <(grep '^without guard' "$scratch/out")
read -r _ _ calls queries stopped _ rebuilds < <(grep '^with guard' "$scratch/out")
((${stopped%.*} >= 98 && rebuilds > 0))
((calls > 0 && calls < plain_calls / 5 && queries < plain_queries / 5))

# The server is gone afterwards, also if the command fails, and the command's status comes back.
status=0
pid=$("$with_redis" bash -c 'printenv REDIS_PID; exit 3') || status=$?
((status == 3))
if kill -0 "$pid"; then exit 1; fi
