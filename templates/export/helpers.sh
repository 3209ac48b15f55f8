# shellcheck shell=sh disable=SC2016,SC2034,SC2154
# An exported script gets the first paragraph after this one, and of the others those that it calls.

set -eu
export LC_ALL=C
work=$(mktemp -d) || exit 3
verdict=3 status=000 asked='' connected=''
trap 'rm -rf "$work"; exit "$verdict"' EXIT
trap exit INT TERM HUP

pass() {
    echo 'passed'
    verdict=0
    exit
}

fail() {
    printf 'FAILED: %s (%s answered %s)\n' "$1" "$asked" "$status" | printable >&2
    verdict=1
    exit
}

stop() {
    printf 'could not tell: %s\n' "$1" | printable >&2
    exit 3
}

printable() { tr -c '[:print:]\n' '?'; }

# With no path of its own, API_URL gets the usual one.
api_at() {
    api=${API_URL%/}
    case $api in
    http://*/* | https://*/*) ;;
    http://* | https://*) api=$api$1 ;;
    *) stop 'API_URL must begin with http:// or https://' ;;
    esac
}

random() { head -c 8192 /dev/urandom | tr -dc "$1" | cut -c "1-$2"; }

capitals() { printf %s "$1" | tr '[:lower:]' '[:upper:]'; }

repeated() { unit=$1 awk -v times="$2" 'BEGIN { while (times--) printf "%s", ENVIRON["unit"] }'; }

uri() { jq -rn --arg text "$1" '$text | @uri'; }

escaped() { jq -rn --arg text "$1" '$text | tojson | .[1:-1]'; }

# send METHOD TARGET [CURL OPTION...]
send() {
    method=$1 target=$2
    shift 2
    call --output "$work/reply" "$@"
    load reply
}

# at_once COPIES METHOD TARGET [CURL OPTION...]: the reply is the one with the highest status.
at_once() {
    copies=$(seq "$1") method=$2 target=$3 accepted='' highest=0
    shift 3
    set -- "$@" --parallel --parallel-immediate --no-progress-meter --output "$work/copy1"
    for copy in $copies; do
        rm -f "$work/copy$copy"
        [ "$copy" = 1 ] || set -- "$@" "$api$target" --output "$work/copy$copy"
    done
    call "$@"
    for copy in $copies; do
        load "copy$copy"
        if answered 2xx; then accepted="$accepted $copy"; fi
        if answered 000; then return; fi
        if [ "$status" -gt "$highest" ]; then highest=$status worst=$copy; fi
    done
    load "copy$worst"
}

call() {
    asked="$method ${target%%\?*}" code=0 broken=''
    rm -f "$work/reply"
    if [ "$method" = HEAD ]; then set -- --head "$@"; else set -- --request "$method" "$@"; fi
    curl -q --silent --show-error --globoff --path-as-is --include --suppress-connect-headers \
        --max-time "$timeout" -H Expect: "$api$target" "$@" || code=$?
    case $code in
    0) connected=yes ;;
    1 | 8 | 16 | 18 | 28 | 52 | 55 | 56 | 92) broken=yes ;;
    7) [ -n "$connected" ] || stop 'nothing listens at API_URL' ;;
    *) stop "$asked could not be sent" ;;
    esac
}

# Makes a saved reply the current one. The status of none is 000.
load() {
    touch "$work/$1"
    awk '/^\r?$/ { exit } { sub(/\r$/, ""); print }' "$work/$1" >"$work/head"
    awk 'below; /^\r?$/ { below = 1 }' "$work/$1" >"$work/body"
    status=$(awk 'NR == 1 && $2 ~ /^[0-9][0-9][0-9]$/ { print $2 }' "$work/head")
    if [ -z "$status" ] || [ -n "$broken" ]; then status=000; fi
}

# answered PATTERN...: such as 2xx or 404.
answered() {
    for pattern; do
        case $pattern in "$status" | "${status%??}xx") return 0 ;; esac
    done
    return 1
}

# An API may repeat a credential, which has no place in a log.
unexpected() {
    answered 401 403 || jq -Rrs 'reduce (env | del(.API_URL, .API_DISPOSABLE) | to_entries[]
        | select(.key | startswith("API_")) | .value | split(" ")[] | select(length > 6)) as $secret
        (.; split($secret) | join("REDACTED")) | .[:300]' "$work/body" | printable >&2
    stop "$asked answered $status"
}

header() {
    name=$1 awk 'index(tolower($0), tolower(ENVIRON["name"]) ":") == 1 {
        sub(/^[^:]*:[ \t]*/, ""); printf "%s%s", comma, $0; comma = ", " }' "$work/head"
}

# jq may round a long number, so it gets one as a text.
exact() {
    awk '!/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]/ { print; next } {
        while (match($0, /"([^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*/)) {
            token = substr($0, RSTART, RLENGTH)
            if (token ~ /^-?[0-9]+$/ && RLENGTH > 15) token = "\"" token "\""
            printf "%s%s", substr($0, 1, RSTART - 1), token
            $0 = substr($0, RSTART + RLENGTH)
        }
        print }'
}

json_at() { exact <"$work/body" | jq -c "$1" || stop "the reply to $asked is not the JSON expected"; }

text_at() { json_at "$1" | jq -r 'strings, numbers'; }

as_json() { jq -n --arg text "$1" '$text'; }

# An empty id or a dot would name something else.
usable() {
    case $1 in '' | . | .. | *[[:cntrl:]]*) stop "the reply to $asked lacks a value that is needed" ;; esac
    printf %s "$1"
}

numeric() {
    case $1 in '' | *[!0-9.eE+-]*) stop "the reply to $asked lacks a number that is needed" ;; esac
    usable "$1"
}

last_segment() {
    segment=$(printf '%s\n' "$1" | sed 's/[?#].*//; s,/*$,,; s,.*/,,')
    usable "$(text=$segment awk 'BEGIN { text = ENVIRON["text"]; hex = "0123456789abcdef"
        while (match(text, /%[0-9a-fA-F][0-9a-fA-F]/)) {
            code = tolower(substr(text, RSTART + 1, 2))
            byte = 16 * index(hex, substr(code, 1, 1)) + index(hex, substr(code, 2)) - 17
            printf "%s%c", substr(text, 1, RSTART - 1), byte
            text = substr(text, RSTART + 3)
        }
        print text }')"
}

# holds JSON FILTER: anything but true or false ends the test. In the filter, `plain` leaves out what
# APIs normalise: case, outer spaces, the order of a list, and how a number, a flag or a time is written.
holds() {
    answer=$(printf '%s\n' "$1" | exact | jq '
        def instant: capture("^(?<day>\\d{4}-\\d\\d-\\d\\d)([T ](?<time>\\d\\d:\\d\\d:\\d\\d)(\\.\\d+)?(Z|(?<sign>[+-])(?<h>\\d\\d):?(?<m>\\d\\d))?)?$")
            | ("\(.day)T\(.time // "00:00:00")Z" | try fromdate)
            - (if .sign == "-" then -60 else 60 end) * (60 * (.h // 0 | tonumber) + (.m // 0 | tonumber));
        def plain: if . == "" or . == [] then null elif . == true then 1 elif . == false then 0
            elif type == "array" then map(plain) | sort
            elif type == "string" then sub("^\\s+"; "") | sub("\\s+$"; "")
                | instant // (select(test("^-?\\d{1,15}(\\.\\d+)?$")) | tonumber) // ascii_downcase
            else . end;
        '"$2") || answer=''
    case $answer in true) ;; false) return 1 ;; *) stop "the reply to $asked does not tell" ;; esac
}

same() { holds "[$1, $2]" '(.[0] | plain) == (.[1] | plain)'; }

equal() { holds "[$1, $2]" '.[0] == .[1]'; }

# every VALUES RULE: there must be one at least.
every() { holds "$(json_at "[$1]")" "select(length > 0) | all($2)"; }

# obeys JSON RULE: the rule must apply at least once. As in CEL, a member that is missing is an error.
obeys() {
    holds "$1" '
        def at($key): if has($key) then .[$key] else error("there is no \($key)") end;
        def moment: [instant, ("0" + ((capture(":\\d\\d(?<part>\\.\\d+)") | .part) // "") | tonumber)];
        def each: (objects | keys[]), arrays[];
        def pointed($pointer): reduce ($pointer | split("/")[1:][] | gsub("~1"; "/") | gsub("~0"; "~")) as $step
            (.; if type == "array" then .[$step | tonumber] elif type == "object" then .[$step] else null end);
        ['"$2"'] | select(length > 0) | all'
}

# exchange REQUEST: the request and the reply, as a rule sees them.
exchange() {
    headers=$(jq -Rn '[inputs | capture("^(?<key>[^: ]+):\\s*(?<value>.*)") | .key |= ascii_downcase]
        | group_by(.key) | map({key: .[0].key, value: map(.value) | join(", ")}) | from_entries' "$work/head")
    if jq -es 'length == 1' "$work/body" >/dev/null 2>&1; then
        body=$(cat "$work/body")
    else
        body=$(jq -Rs 'rtrimstr("\n") | select(. != "") // null' "$work/body")
    fi
    printf '[%s, {"status": %s, "headers": %s, "body": %s}]' "$1" "$status" "$headers" "$body"
}

# walk START OPENING [CURL OPTION...]: reads every page, as `next_page` leads. The reply is the first.
walk() {
    start=$1 next=$1$2 pages=0 count=0 previous=''
    shift 2
    : >"$work/pages"
    while [ -n "$next" ]; do
        send GET "${next%[?&]}" "$@"
        if [ "$pages" -gt 0 ] && answered 400 404 416 422; then break; fi
        answered 2xx || unexpected
        [ "$pages" -gt 0 ] || cp "$work/reply" "$work/first"
        keys=$(json_at "$items // [] | map($key)")
        # Some APIs answer a page past the end with the last one again.
        if [ "$keys" = '[]' ] || [ "$keys" = "$previous" ]; then break; fi
        json_at "$items" >>"$work/pages"
        previous=$keys pages=$((pages + 1)) count=$((count + $(json_at "$items | length")))
        [ "$pages" -lt 500 ] || stop 'the list is too long; try a fresh server'
        next=$(next_page)
    done
    load first
}

onward() { [ -z "$2" ] || printf '%s%s=%s' "$start" "$1" "$(uri "$2")"; }

# Only the link's query is taken, so the credential stays with this API.
follow() { case $1 in *\?*) printf '%s?%s' "${start%%\?*}" "${1#*\?}" ;; esac }

next_link() { header Link | tr '<' '\n' | sed -n '/>.*[=" ]next\([", ;].*\)\{0,1\}$/ s/>.*//p' | head -n 1; }

all_keys() { jq -sc "[.[][] | $key | tostring]" "$work/pages"; }

# in_list JSON FILTER: the filter has `$pages`, `$items`, `$keys`, `key`, and the JSON as `$it`.
in_list() {
    holds "[$1, $(jq -sc . "$work/pages")]" "def key: $key | tostring;"'
        . as [$it, $pages] | [$pages[][]] as $items | ($items | map(key)) as $keys | '"$2"
}

listed() { in_list "$1" 'any($keys[]; . == ($it | tostring))'; }

# item_has KEY FIELD VALUE
item_has() {
    in_list "[$1, $3]" "first(\$items[] | select(key == (\$it[0] | tostring))) | ($2 | plain) == (\$it[1] | plain)"
}

# each_once KEYS SIZE
each_once() {
    in_list "[$1, $2]" 'select($it[0] + $keys | unique | length > 2)
        | all($pages[]; length <= ($it[1] // length)) and ($keys | unique | length) == ($keys | length)
        and ($it[0] - $keys) == []'
}

counts_them() { in_list "$1" 'select($it != null) | ($it | tonumber) == ($keys | unique | length)'; }

# in_order FIELD sort|reverse KEYS: with no keys, of all the items.
in_order() {
    in_list "$3" "[\$items[] | select(\$it == [] or (key | IN(\$it[] | tostring))) | $1 | plain | values]
        | select(unique | length > 1) | . == (sort | $2)"
}

accepted_copies() { echo "$accepted" | wc -w; }

# distinct COMMAND...: how many answers it gives over the accepted copies.
distinct() {
    for copy in $accepted; do
        load "copy$copy"
        printf '%s\n' "$("$@")"
    done | sort -u | wc -l
}

# adds_up BEFORE AFTER END
adds_up() {
    holds "[$1, $2, $3, $(accepted_copies)]" 'map(tonumber) as [$before, $after, $last, $copies]
        | select($after != $before and $copies > 1) | ($last - $after) / ($after - $before) > $copies - 0.5'
}
