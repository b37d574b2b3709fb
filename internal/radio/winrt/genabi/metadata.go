package main

import (
	"debug/pe"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/tdakkota/win32metadata/md"
	"github.com/tdakkota/win32metadata/types"
)

// file is one .winmd file. Its tables are described in ECMA-335, II.22.
type file struct {
	*types.Context
	attributes map[row]map[string][]byte
	constants  map[uint32]int32
	// defaults has each class's default interface.
	defaults map[uint32]types.TypeDefOrRef
}

type row struct {
	table md.TableType
	index uint32
}

type definition struct {
	types.TypeDef
	*file
	index uint32
}

// metadata indexes types by their full name, and also by their short name, which several types may share.
type metadata map[string][]definition

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read[T any, P interface {
	*T
	FromRow(types.Row) error
}](f *file, table md.TableType, index uint32) (record T) {
	return must(record, P(&record).FromRow(f.Table(table).Row(index)))
}

func (m metadata) load(path string) {
	f := &file{
		Context:    must(types.FromPE(must(pe.Open(path)))),
		attributes: map[row]map[string][]byte{},
		constants:  map[uint32]int32{},
		defaults:   map[uint32]types.TypeDefOrRef{},
	}
	for i := range f.RowCount(md.CustomAttribute) {
		var attribute types.CustomAttribute
		// The parser fails on long values, which none of the attributes that matter here has.
		err := attribute.FromRow(f.Table(md.CustomAttribute).Row(i))
		if table, _ := attribute.Type.Table(); err != nil || table != md.MemberRef {
			continue
		}
		class := read[types.MemberRef](f, md.MemberRef, attribute.Type.TableIndex()).Class
		table, _ := attribute.Parent.Table()
		on := row{table, attribute.Parent.TableIndex()}
		if f.attributes[on] == nil {
			f.attributes[on] = map[string][]byte{}
		}
		const prolog = 2
		f.attributes[on][read[types.TypeRef](f, md.TypeRef, class.TableIndex()).TypeName] = attribute.Value[prolog:]
	}
	for i := range f.RowCount(md.InterfaceImpl) {
		implemented := read[types.InterfaceImpl](f, md.InterfaceImpl, i)
		if f.attributes[row{md.InterfaceImpl, i}]["DefaultAttribute"] != nil {
			f.defaults[implemented.Class-1] = implemented.Interface
		}
	}
	for i := range f.RowCount(md.Constant) {
		if constant := read[types.Constant](f, md.Constant, i); len(constant.Value) == 4 {
			f.constants[constant.Parent.TableIndex()] = int32(binary.LittleEndian.Uint32(constant.Value))
		}
	}
	for i := range f.RowCount(md.TypeDef) {
		d := definition{read[types.TypeDef](f, md.TypeDef, i), f, i}
		m[d.TypeName] = append(m[d.TypeName], d)
		m[d.fullName()] = []definition{d}
	}
}

func (m metadata) find(name string) definition {
	if len(m[name]) != 1 {
		panic(fmt.Sprintf("%d types are named %s", len(m[name]), name))
	}
	return m[name][0]
}

func (d definition) fullName() string { return d.TypeNamespace + "." + d.TypeName }

// guid is empty for a class or an enum.
func (d definition) guid() string {
	b := d.attributes[row{md.TypeDef, d.index}]["GuidAttribute"]
	if b == nil {
		return ""
	}
	le := binary.LittleEndian
	return fmt.Sprintf("%08x-%04x-%04x-%x-%x", le.Uint32(b), le.Uint16(b[4:]), le.Uint16(b[6:]), b[8:10], b[10:16])
}

func (d definition) isEnum() bool { return !d.FieldList.Empty() }

// abiName returns a method's name in the ABI. That is its own name, unless it is an overload.
func (f *file) abiName(method uint32) string {
	if b := f.attributes[row{md.MethodDef, method}]["OverloadAttribute"]; b != nil {
		return string(b[1 : 1+b[0]])
	}
	return read[types.MethodDef](f, md.MethodDef, method).Name
}

func (m metadata) resolve(f *file, ref types.TypeDefOrRef) definition {
	namespace, name, err := f.ResolveTypeDefOrRefName(ref)
	return m.find(must(namespace+"."+name, err))
}

// signature returns a type's signature in the WinRT type system. The IID of a generic instance is derived from it.
func (m metadata) signature(f *file, t types.ElementType) string {
	if t.Kind == types.ELEMENT_TYPE_OBJECT {
		return "cinterface(IInspectable)"
	}
	if table, _ := t.TypeDef.Index.Table(); table == md.TypeSpec {
		spec := read[types.TypeSpec](f, md.TypeSpec, t.TypeDef.Index.TableIndex())
		return m.signature(f, must(spec.Signature.Reader().NextElement(f.Context)).Type)
	}
	switch d := m.resolve(f, t.TypeDef.Index); {
	case t.Kind == types.ELEMENT_TYPE_GENERICINST:
		return fmt.Sprintf("pinterface({%s};%s)", d.guid(), strings.Join(m.arguments(f, t), ";"))
	case d.guid() != "":
		return "{" + d.guid() + "}"
	case d.isEnum():
		return "enum(" + d.fullName() + ";i4)"
	default:
		defaultInterface := types.ElementType{TypeDef: types.ElementTypeTypeDef{Index: d.defaults[d.index]}}
		return "rc(" + d.fullName() + ";" + m.signature(d.file, defaultInterface) + ")"
	}
}

func (m metadata) arguments(f *file, t types.ElementType) (signatures []string) {
	for _, argument := range t.TypeDef.Generics {
		signatures = append(signatures, m.signature(f, argument))
	}
	return signatures
}

// describe returns a type's name for the comments in abi.go.
func describe(f *file, t types.ElementType) string {
	if t.TypeDef.Index == 0 {
		return strings.ToLower(strings.TrimPrefix(t.Kind.String(), "ELEMENT_TYPE_"))
	}
	_, name, err := f.ResolveTypeDefOrRefName(t.TypeDef.Index)
	name, _, generic := strings.Cut(must(name, err), "`")
	if !generic {
		return name
	}
	var arguments []string
	for _, argument := range t.TypeDef.Generics {
		arguments = append(arguments, describe(f, argument))
	}
	return name + "<" + strings.Join(arguments, ", ") + ">"
}
