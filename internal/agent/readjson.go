package agent

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
)

// A reader checks one JSON value, and stores it.
type reader = func(*jsondoc.Node) error

// readFields passes each member of the object n to the reader with its name. Any other member is an error.
func readFields(n *jsondoc.Node, fields map[string]reader) error {
	return readMembers(n, func(member *jsondoc.Node) error {
		read, known := fields[member.Name]
		if !known {
			return member.Errorf("unknown key").Hint("the keys here are %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		return read(member)
	})
}

// readMembers passes each member of the object n to read.
func readMembers(n *jsondoc.Node, read reader) error {
	if !n.IsObject() {
		return n.MustBe("an object")
	}
	for _, member := range n.Children {
		if err := read(member); err != nil {
			return err
		}
	}
	return nil
}

// readString returns a reader that sets dst to a string that passes the checks.
func readString(dst *string, checks ...func(string) error) reader {
	return func(n *jsondoc.Node) (err error) {
		*dst, err = jsondoc.ParseString(n, checked(checks))
		return err
	}
}

// readStrings returns a reader that replaces dst with a list of strings that pass the checks.
func readStrings(dst *[]string, checks ...func(string) error) reader {
	return func(n *jsondoc.Node) error {
		*dst = nil
		return n.AppendStrings(dst, checked(checks))
	}
}

// readBool returns a reader that sets dst.
func readBool(dst *bool) reader {
	return func(n *jsondoc.Node) (err error) {
		*dst, err = n.Boolean()
		return err
	}
}

// readTagged returns a reader that replaces what dst points to, by the json tags of its
// structs. Unlike json.Unmarshal, it names the line and the key of a mistake.
func readTagged(dst any) reader {
	return func(n *jsondoc.Node) error {
		switch dst := dst.(type) {
		case *string:
			return readString(dst)(n)
		case *bool:
			return readBool(dst)(n)
		case *object:
			if !n.IsObject() {
				return n.MustBe("an object")
			}
			*dst, _ = n.Decode().(object)
			return nil
		}
		value := reflect.ValueOf(dst).Elem()
		if value.Kind() == reflect.Struct {
			return readFields(n, taggedFields(value))
		}
		if !n.IsList() {
			return n.MustBe("a list")
		}
		value.Set(reflect.MakeSlice(value.Type(), len(n.Children), len(n.Children)))
		for i, item := range n.Children {
			if err := readTagged(value.Index(i).Addr().Interface())(item); err != nil {
				return err
			}
		}
		return nil
	}
}

// taggedFields returns a reader for each field of a struct that has a json tag.
func taggedFields(value reflect.Value) map[string]reader {
	fields := map[string]reader{}
	for _, field := range reflect.VisibleFields(value.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = readTagged(value.FieldByIndex(field.Index).Addr().Interface())
		}
	}
	return fields
}

// checked turns checks into the parser that jsondoc asks for.
func checked(checks []func(string) error) func(string) (string, error) {
	return func(s string) (string, error) {
		if strings.ContainsRune(s, 0) {
			return "", errors.New("may not hold a NUL character")
		}
		for _, check := range checks {
			if err := check(s); err != nil {
				return "", err
			}
		}
		return s, nil
	}
}

func notEmpty(s string) error {
	if s == "" {
		return errors.New("may not be empty")
	}
	return nil
}

// isNull reports whether n is JSON's null.
func isNull(n *jsondoc.Node) bool { return n.Scalar == nil && !n.IsObject() && !n.IsList() }
