# sh step.sh begin|end RECORD VERSION ATTEMPT comes before and after the command of a step.
# A step is stale, whatever the date of its output, while RECORD.begun is there. An attempt removes that only if the
# record is of the version that it ran, and none of the files that the record lists has changed since it began.
phase=$1 record=$2 version=$3 mark=$2.begun/$4
{ read -r planned; read -r hashes; read -r files; read -r sources; } <"$record" || exit

# changed_since FILE prints a file of the user's that has changed. Unlike its date, its ctime cannot be set back.
changed_since() { [ -z "$sources" ] || find -L $sources -prune -cnewer "$1" -print 2>/dev/null | head -n 1; }
# rewritten FILES... prints one whose date has moved since the attempt began. Make goes by the dates of these, and
# chmod, a hard link or installing the same binary again moves only the ctime. That rules out a date in the future.
rewritten() { find -L "$@" -prune -newer "$mark" -cnewer "$mark" -print 2>/dev/null | head -n 1; }
# The mark lists inodes, as a file may take another's place some time after it was written.
inodes() { ls -Lid $files 2>/dev/null | awk '{ print $2, $1 }'; }
replaced() { inodes | grep -vxFf "$mark" 2>/dev/null | head -n 1 | cut -d ' ' -f 1; }
put_mark() { mkdir -p "$record.begun" && inodes >"$mark"; }
refuse() {
	echo "$(readlink "$1" || echo "$1") changed $2; run it again." >&2
	exit 1
}

if [ "$phase" = begin ]; then
	[ "$planned" = "$version" ] || refuse "The experiment" "after this step was planned"
	put_mark || exit
	changed=$(changed_since "$hashes")
	[ -z "$changed" ] || refuse "$changed" "after this step was planned"
else
	changed=$(changed_since "$mark")
	[ -n "$changed" ] || changed=$(rewritten $files)
	[ -n "$changed" ] || changed=$(replaced)
	[ "$planned" = "$version" ] && [ -e "$mark" ] && [ -z "$(rewritten "$record")" ] || changed="The experiment"
	[ -z "$changed" ] || { put_mark; refuse "$changed" "while this step ran"; }
	rm -rf "$record.begun"
fi
