# shellcheck shell=bash
# What the DuckDB extension needs from DuckDB's makers, in build-duckdb/. Source this after python.sh.

# The oldest release that the extension supports, and the hash of its source package.
OLDEST_DUCKDB=1.5.6
DUCKDB_SOURCE_SHA256=166a91dbfacfc0c9f08cc76c0243cb6d3d4296bfab5bad72a3cfb63140a5b7c8
DUCKDB_FOLDER=$PWD/build-duckdb

# Takes the two headers of the C extension API, and their licence, from the source package. CMake
# builds the extension once they are there.
fetch_duckdb_headers() {
  local source=$DUCKDB_FOLDER/duckdb-$OLDEST_DUCKDB.tar.gz root=duckdb-$OLDEST_DUCKDB/external/duckdb
  [[ ! -f $DUCKDB_FOLDER/include/duckdb_extension.h ]] || return 0
  python_requirements
  say "Fetching the headers of DuckDB $OLDEST_DUCKDB"
  .venv/bin/pip download --quiet --disable-pip-version-check --no-deps --no-binary duckdb \
    --require-hashes --dest "$DUCKDB_FOLDER" -r /dev/stdin \
    <<<"duckdb==$OLDEST_DUCKDB --hash=sha256:$DUCKDB_SOURCE_SHA256" >&2
  mkdir -p "$DUCKDB_FOLDER/include"
  tar -xzf "$source" -C "$DUCKDB_FOLDER/include" --touch --no-same-owner --transform 's|.*/||' \
    "$root/LICENSE" "$root"/src/include/duckdb{,_extension}.h
  rm "$source"
}

# with_oldest_duckdb COMMAND...: runs it where Python finds the oldest release, and its shell.
with_oldest_duckdb() {
  local site=$DUCKDB_FOLDER/site-$OLDEST_DUCKDB
  [[ -d $site ]] || .venv/bin/pip install --quiet --disable-pip-version-check --no-deps \
    --target "$site" "duckdb==$OLDEST_DUCKDB" "duckdb-cli==$OLDEST_DUCKDB" >&2
  PYTHONPATH=$site "$@"
}

# finish_duckdb_extension FOLDER: for a wheel that was repaired and unpacked. The repair rewrote the
# extension, which must end in its footer again.
finish_duckdb_extension() {
  local info=("$1"/*.dist-info)
  bindings/duckdb/append-footer "$1/bloomline/bloomline.duckdb_extension" "${1##*-}" "$(uname -m)"
  install -D -m 644 "$DUCKDB_FOLDER/include/LICENSE" "${info[0]}/licenses/bundled/duckdb/LICENSE"
}
