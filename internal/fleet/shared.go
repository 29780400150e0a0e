package fleet

import "unique"

// shared returns the copy of a text that the caches have in common. Thousands of objects repeat the same few names and labels.
func shared(text string) string { return unique.Make(text).Value() }

func sharedMap(metadata map[string]string) map[string]string {
	if metadata == nil {
		return nil
	}
	texts := make(map[string]string, len(metadata))
	for key, value := range metadata {
		texts[shared(key)] = shared(value)
	}
	return texts
}
