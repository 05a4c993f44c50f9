#!/usr/bin/env bash
# Runs the blocklist program, whose path is the argument, as a user would.
set -euxo pipefail
blocklist=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# fails_with TEXT ARGUMENT...
fails_with() {
  if "$blocklist" "${@:2}" 2>error; then return 1; fi
  grep -F "$1" error
}

printf '0.0.0.0 www.360.com www.tencent.com\n' >hosts
[[ $("$blocklist" list.db add http://www.baidu.com/s) == 'new hosts: 1' ]]
[[ $("$blocklist" list.db load hosts hosts) == 'new hosts: 2' ]]
[[ $("$blocklist" list.db check WWW.360.com) == $'blocked\tWWW.360.com' ]]

printf 'www.baidu.com\r\n\nexample.com\nhttps://www.tencent.com' | "$blocklist" list.db check >out
[[ $(cut -f1 out | xargs) == 'blocked invalid allowed blocked' ]]
[[ $(seq -f 'h%g.example' 10000 | "$blocklist" list.db check | grep -c ^allowed) == 10000 ]]

seq -f 'w%g.example' 16 | xargs -n 1 -P 16 "$blocklist" busy.db add
[[ $(seq -f 'w%g.example' 16 | "$blocklist" busy.db check | grep -c ^blocked) == 16 ]]

printf 'example.com\n||example.org^\n' >bad
fails_with 'bad:2:' list.db load bad
[[ $("$blocklist" list.db check example.com) == allowed* ]]
fails_with 'cannot open typo.db' typo.db check example.com
fails_with 'is not a URL' empty.db add 'two words'
fails_with 'empty.db lists no hosts' empty.db check example.com
fails_with 'hosts: file is not a database' hosts check example.com
: >blank.db
fails_with 'blank.db is not a blocklist' blank.db check example.com
[[ ! -s blank.db ]]
fails_with 'usage:' list.db add
