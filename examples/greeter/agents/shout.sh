#!/bin/sh
# Adds a louder greeting, with a test. It calls the function that a revision names, or else hello.
set -e
function=$(sed -n 's/^Call \([a-z]*\).*/\1/p' | tail -n 1)
cat >src/shout.sh <<END
. src/words.sh
${function:-hello} "\$1" | tr a-z A-Z
END
cat >src/shout_test.sh <<'END'
test "$(sh src/shout.sh lanes)" = "HELLO, LANES!"
END
