package plan

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// The limits of the search for committed secrets. What one new lane leaves
// unsearched, the next ones go on with.
const (
	maxSearchedFileSize = 256 << 10 // a larger file is hardly written by hand
	maxSearchedBytes    = 4 << 20
	maxSearchedFiles    = 1000
)

// WarnOfSecrets warns of the secrets in the files of the lane's base, which the lane can
// read. It searches each version of a file once, and gives each warning once for a repository.
// The search is only advice, so if it fails, that is a warning too.
func (pl *Planner) WarnOfSecrets(ctx context.Context, l *lane.Lane, base *gitrepo.Source, given Given) {
	once := pl.onceWarner(l)
	record := filepath.Join(pl.Dirs.Cache(l.Repository), "searched")
	// A secret that the person has added since may be in a file that was searched before.
	salt := strings.Join(given.known.Names(), " ")
	batch, searched := nextToSearch(base.Files, salt, readSearched(record))
	if len(batch) == 0 {
		return
	}
	var found []string
	err := base.ReadFiles(ctx, batch, func(file git.Entry, content []byte) {
		what := secrets.DescribeSecret(file.Path, content, &given.known)
		if finding := file.Path + " (" + what + ")"; what != "" && once.isNew(finding) {
			found = append(found, finding)
		}
	})
	if len(found) > 0 {
		once.say.Warn("a secret seems to be committed in %s; every lane can read it, there and in git history, so replace it if it is real", plain.Some(found))
	}
	if err != nil {
		once.say.Warn("could not search the base for committed secrets: %v", err)
		return
	}
	data, _ := binary.Append(nil, binary.LittleEndian, searched) // numbers always encode
	_ = fileio.ReplaceUnflushed(record, data)                    // without it, the files are searched again
}

// nextToSearch picks the files to search now, the likeliest first. earlier and searched
// are the sorted searchKeys of the files that are done, before and after that.
func nextToSearch(base []git.Entry, salt string, earlier []uint64) (batch []git.Entry, searched []uint64) {
	type candidate struct {
		file git.Entry
		rank int
	}
	var waiting []candidate
	for _, file := range base {
		if !git.IsRegular(file.Mode) || file.Size > maxSearchedFileSize {
			continue
		}
		key := searchKey(file, salt)
		if _, done := slices.BinarySearch(earlier, key); done {
			searched = append(searched, key)
		} else {
			waiting = append(waiting, candidate{file, searchRank(file.Path)})
		}
	}
	slices.SortStableFunc(waiting, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	var size int64
	for _, c := range waiting {
		if size += c.file.Size; size > maxSearchedBytes || len(batch) == maxSearchedFiles {
			break
		}
		batch = append(batch, c.file)
		searched = append(searched, searchKey(c.file, salt))
	}
	slices.Sort(searched)
	return batch, searched
}

// searchRank is lower for a file that is more likely to hold a secret: by its name, or
// else because it is near the top.
func searchRank(name string) int {
	lower := strings.ToLower(filepath.Base(name))
	has := func(word string) bool { return strings.Contains(lower, word) }
	if secrets.IsCredentialFile(name) || slices.ContainsFunc([]string{"secret", "credential", "config", "settings"}, has) {
		return -1
	}
	return strings.Count(name, "/")
}

func searchKey(file git.Entry, salt string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(file.OID + file.Path + "\x00" + salt))
	return hash.Sum64()
}

func readSearched(record string) []uint64 {
	data, _ := os.ReadFile(record) // there may be none
	keys := make([]uint64, len(data)/8)
	_, _ = binary.Decode(data, binary.LittleEndian, keys) // data is long enough
	return keys
}
