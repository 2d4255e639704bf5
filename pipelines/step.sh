# sh step.sh begin|end RECORD VERSION ATTEMPT comes before and after the command of a step.
# A step is stale, whatever the date of its output, while RECORD.begun is there. An attempt removes that only if the
# record is of the version that it ran, and none of the files that the record lists has changed since it began.
phase=$1 record=$2 version=$3 mark=$2.begun/$4
{ read -r planned; read -r hashes; read -r files; read -r sources; } <"$record" || exit

# changed_since FILE FILES... prints one of FILES that has changed. Unlike its date, the ctime of a file cannot be set back.
changed_since() {
	since=$1
	shift
	[ $# = 0 ] || find -L "$@" -prune -cnewer "$since" -print 2>/dev/null | head -n 1
}
put_mark() { mkdir -p "$record.begun" && : >"$mark"; }
refuse() {
	echo "$(readlink "$1" || echo "$1") changed $2; run it again." >&2
	exit 1
}

if [ "$phase" = begin ]; then
	[ "$planned" = "$version" ] || refuse "The experiment" "after this step was planned"
	put_mark || exit
	changed=$(changed_since "$hashes" $sources)
	[ -z "$changed" ] || refuse "$changed" "after this step was planned"
else
	changed=$(changed_since "$mark" $files $sources)
	[ "$planned" = "$version" ] && [ -e "$mark" ] && [ -z "$(changed_since "$mark" "$record")" ] || changed="The experiment"
	[ -z "$changed" ] || { put_mark; refuse "$changed" "while this step ran"; }
	rm -rf "$record.begun"
fi
