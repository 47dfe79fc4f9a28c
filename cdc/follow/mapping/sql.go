package mapping

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// readQuery returns a query in a form that can stand between brackets.
func (p *parser) readQuery(n *yaml.Node) string {
	query, parameters := p.readStatement(n)
	if len(parameters) > 0 {
		p.FailAt(n.Line, "the query takes no parameter such as %s; seatgrid adds its own conditions", parameters[0])
	}
	return query
}

func (p *parser) readWriteBackStatement(n *yaml.Node) string {
	statement, parameters := p.readStatement(n)
	if !slices.Equal(slices.Compact(parameters), []string{"$1"}) {
		p.FailAt(n.Line, "a write_back statement must use $1, which is the ticket, and no other parameter")
	}
	return statement
}

func (p *parser) readStatement(n *yaml.Node) (statement string, parameters []string) {
	text := p.Word(n).Text
	// YAML joins the lines of any value but a literal block, and a comment would then swallow the conditions after it.
	keepsLines := n.Style&yaml.LiteralStyle != 0
	statement, parameters, err := scanStatement(text, keepsLines)
	if err != nil {
		p.FailAt(n.Line, "%v", err)
	}
	return statement, parameters
}

// sqlToken matches the next piece of SQL, as far as is needed to tell code from quoted text and comments.
// For a dollar quote or a block comment it matches only the opening.
var sqlToken = regexp.MustCompile(`(?s)^(?:` + strings.Join([]string{
	`--[^\r\n]*`,
	`/\*`,
	`[eE]'(?:[^'\\]|\\.|'')*'`,
	`'[^']*'`,
	`"[^"]*"`,
	`\$(?:[\pL_][\pL\d_]*)?\$`,
	`\$\d+`,
	`[\pL_][\pL\d_$]*`,
	`.`,
}, "|") + `)`)

// swallowedClause finds, in a comment, a word that is likely to have begun a line of code.
var swallowedClause = regexp.MustCompile(`(?i)\b(select|from|join|where|and|or|as|on|set|union|when)\b`)

// scanStatement returns one SQL statement without the semicolons and comments that follow it, and its parameters.
func scanStatement(text string, keepsLines bool) (statement string, parameters []string, err error) {
	var kept strings.Builder
	end, depth, finished := 0, 0, false
	for at := 0; at < len(text); {
		token, closed := nextToken(text[at:])
		at += len(token)
		if token[0] >= utf8.RuneSelf && strings.TrimSpace(token) == "" {
			token = " " // Postgres would take a no-break space, as web pages have, for a letter
		}
		kept.WriteString(token)
		switch {
		case !closed:
			return "", nil, errors.New("the SQL has a quote or a comment that is never closed")
		case strings.HasPrefix(token, "--") && !keepsLines && swallowedClause.MatchString(token):
			return "", nil, errors.New("YAML joins these lines, so the -- comment would hide the SQL after it; start the value with |")
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*") || strings.TrimSpace(token) == "":
			continue
		case token == ";":
			finished = true
			continue
		case finished:
			return "", nil, errors.New("the SQL has a second statement after its semicolon; give only one")
		case token == "(":
			depth++
		case token == ")":
			depth--
		case len(token) > 1 && token[0] == '$' && !strings.HasSuffix(token, "$"):
			parameters = append(parameters, token)
		}
		if depth < 0 {
			break
		}
		end = kept.Len()
	}
	switch {
	case depth != 0:
		return "", nil, errors.New("the SQL's brackets do not match")
	case end == 0:
		return "", nil, errors.New("the SQL is empty")
	}
	return kept.String()[:end], parameters, nil
}

// nextToken returns the token at the start of some SQL, with the whole of a quoted text or a comment.
func nextToken(sql string) (token string, closed bool) {
	token = sqlToken.FindString(sql)
	switch {
	case token == "'" || token == `"`:
		return token, false
	case token == "/*":
		return blockComment(sql)
	case len(token) > 1 && token[0] == '$' && strings.HasSuffix(token, "$"):
		body, _, closed := strings.Cut(sql[len(token):], token)
		return token + body + token, closed
	}
	return token, true
}

// blockComment returns the comment at the start of some SQL. In Postgres, comments nest.
func blockComment(sql string) (comment string, closed bool) {
	depth := 0
	for at := 0; at+1 < len(sql); at++ {
		switch sql[at : at+2] {
		case "/*":
			depth++
			at++
		case "*/":
			depth--
			at++
		}
		if depth == 0 {
			return sql[:at+1], true
		}
	}
	return sql, false
}
