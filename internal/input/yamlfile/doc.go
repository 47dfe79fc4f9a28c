// Package yamlfile reads a hand-written YAML file, and names the line of each mistake.
//
// Decoding into structs would lose the lines, so callers walk the nodes instead:
//
//	r, root, err := yamlfile.Open(name, text, kind)
//	...
//	fields := r.Fields(root, "name!", "seats")
//	title := r.Word(fields["name"])
//	seats := r.Number(fields["seats"], 1, 999)
//	if r.Err != nil { ... }
//
// Aliases and "<<" merges are followed, keys match in any letter case, and a lone value counts as a list of one.
package yamlfile
