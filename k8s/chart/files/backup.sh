# Takes a backup into $FOLDER, then keeps the newest $KEEP. A run that fails removes no backup.
set -eu
cd "$FOLDER"
rm -rf unfinished
mkdir unfinished
name=arcdock-$(date -u +%Y%m%dT%H%M%SZ).backup
arcdock backup "unfinished/$name" --url "$URL"
mv "unfinished/$name" .
ls -d arcdock-*.backup | head -n "-$KEEP" | xargs -r rm -r
