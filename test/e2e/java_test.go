package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/test/prereq"
)

// javaClient fetches a URL with $KEY, and prints the reply or the kind of failure.
const javaClient = `import java.io.*;
import java.net.*;

class Get {
	public static void main(String[] args) throws Exception {
		URLConnection connection = URI.create(args[0]).toURL().openConnection();
		connection.setRequestProperty("Authorization", "Bearer " + System.getenv("KEY"));
		String outcome;
		try {
			outcome = new BufferedReader(new InputStreamReader(connection.getInputStream())).readLine();
		} catch (IOException e) {
			outcome = e.getClass().getSimpleName() + ": " + e.getMessage();
		}
		System.out.println(System.getProperty("greeting") + " " + args[0] + " " + outcome);
	}
}`

// withJava returns the flags that mount the host's JDK. A distribution's JDK links to
// its settings and its stock trust store in /etc, so those are mounted too.
func (w *world) withJava() []string {
	w.t.Helper()
	javac, err := exec.LookPath("javac")
	if err != nil {
		prereq.Missing(w.t, "there is no JDK; run: scripts/install-packages test")
	}
	javac, err = filepath.EvalSymlinks(javac)
	w.noError(err)
	home := filepath.Dir(filepath.Dir(javac))
	flags := []string{"--mount", home + ":/opt/toolchains/java"}
	w.noError(filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		if target, _ := os.Readlink(path); filepath.IsAbs(target) && exists(target) && !slices.Contains(flags, target) {
			flags = append(flags, "--mount", target)
		}
		return err
	}))
	return flags
}

func TestJavaTrustsTheGate(t *testing.T) {
	w, origin := newWorld(t, "Get.java", javaClient), &witness{}
	sites := w.httpsSites(origin, "api.example.test", "open.example.test", "closed.example.test")
	w.env = append(w.env, "KEY="+madeUpKey)
	r := w.completed(w.run("a", `javac -d /tmp Get.java; cd /tmp
		java Get https://api.example.test/gate
		java Get https://open.example.test/tunnel
		java Get https://closed.example.test/closed
		java -Djavax.net.ssl.trustStorePassword=changeit Get https://api.example.test/password
		java -Djavax.net.ssl.trustStore=/opt/toolchains/java/lib/security/cacerts Get https://api.example.test/own
		JAVA_TOOL_OPTIONS=-Dgreeting=bare java Get https://api.example.test/stock`,
		slices.Concat(sites, w.withJava(), []string{
			"--secret", "KEY=api.example.test", "--allow", "open.example.test", "--env", "JAVA_TOOL_OPTIONS=-Dgreeting=kept",
		})...))

	w.gotKeyAt(origin, "/gate", "/password")
	w.contains(r.stderr,
		"kept https://api.example.test/gate /gate got laneward-",
		"kept https://open.example.test/tunnel /tunnel got laneward-",
		"kept https://closed.example.test/closed UnknownHostException",
		"kept https://api.example.test/own SSLHandshakeException",
		"bare https://api.example.test/stock SSLHandshakeException", "PKIX path building failed")
}
