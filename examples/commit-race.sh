#!/bin/sh
# Two writers read the same table, and each adds a column. The first commit
# lands. The second is refused, so it cannot overwrite the first.
#
# Start a server with "tarn serve", then run this script. It needs only curl.
# TARN_SERVER names the server. Each run works in a namespace of its own, and
# removes it at the end. The exit code is 0 only if the race went as described.
set -eu

server=${TARN_SERVER:-http://127.0.0.1:8181}
server=${server%/}
namespace=race_$(date +%s)_$$
table=/v1/namespaces/$namespace/tables/orders

fail() {
	printf 'commit-race: %s\n' "$1" >&2
	exit 1
}

# call METHOD PATH [JSON] sends a request, and sets $status and $body.
call() {
	method=$1 url=$server$2
	shift 2
	[ $# -eq 0 ] || set -- --header 'Content-Type: application/json' --data "$1"
	reply=$(curl --silent --show-error --globoff --max-time 60 --write-out '%{http_code}' \
		--request "$method" "$@" --url "$url") ||
		fail 'no answer from the server. Start one with "tarn serve", or set TARN_SERVER.'
	body=${reply%???}
	status=${reply#"$body"}
}

expect() {
	[ "$status" = "$1" ] || fail "expected HTTP $1, got $status: $body"
}

# field NAME prints a string or a number from $body. It is no JSON parser: NAME
# must occur once, with a plain value.
field() {
	printf '%s\n' "$body" | sed -n \
		-e 's/.*"'"$1"'" *: *"\([^"]*\)".*/\1/p' \
		-e 's/.*"'"$1"'" *: *\([0-9][0-9]*\).*/\1/p'
}

# expect_file NUMBER sets $file to the name of the table's metadata file.
expect_file() {
	file=$(field metadata-location)
	file=${file##*/}
	case $file in
	"$1"-????????-????-????-????-????????????.metadata.json) ;;
	*) fail "expected the file $1-<uuid>.metadata.json, got '$file'" ;;
	esac
}

# read_table WRITER loads the table, and sets $schema to its current schema's id.
read_table() {
	call GET "$table"
	expect 200
	schema=$(field current-schema-id)
	[ "$schema" = 0 ] || fail "expected schema 0, got '$schema'"
	echo "Writer $1 reads schema $schema"
}

id_column='{"id": 1, "name": "id", "type": "long", "required": true}'

# add_column SCHEMA NAME adds a column, provided that SCHEMA is still current.
add_column() {
	call POST "$table" '{
		"requirements": [{"type": "assert-current-schema-id", "current-schema-id": '"$1"'}],
		"updates": [
			{"action": "add-schema", "schema": {"type": "struct", "schema-id": 1, "fields": [
				'"$id_column"',
				{"id": 2, "name": "'"$2"'", "type": "string", "required": false}]}},
			{"action": "set-current-schema", "schema-id": -1}
		]
	}'
}

clean_up() {
	call DELETE "$table?purgeRequested=true"
	call DELETE "/v1/namespaces/$namespace"
}

call POST /v1/namespaces '{"namespace": ["'"$namespace"'"]}'
expect 200
trap clean_up EXIT

call POST "/v1/namespaces/$namespace/tables" \
	'{"name": "orders", "schema": {"type": "struct", "fields": ['"$id_column"']}}'
expect 200
expect_file 00000
echo "Created $namespace.orders in $file"

read_table A
schema_a=$schema
read_table B
schema_b=$schema

add_column "$schema_a" email
expect 200
expect_file 00001
winner=$file
echo "Writer A adds email: $status, now in $file"

add_column "$schema_b" phone
expect 409
message=$(field message)
[ "$message" = 'Requirement failed: current schema changed: expected id 0 != 1' ] ||
	fail "writer B was refused for another reason: $body"
echo "Writer B adds phone: $status $message"

call GET "$table"
expect 200
expect_file 00001
[ "$file" = "$winner" ] || fail "the table moved from $winner to $file"
case $body in
*'"phone"'*) fail "the table has writer B's column" ;;
*'"email"'*) echo "The table has email and no phone, still in $file" ;;
*) fail "the table lacks writer A's column" ;;
esac
