// Command smp-serial puts an MCUmgr server that speaks over a serial line, such as Zephyr in QEMU, behind the
// simulator's `backend`. docs/simulator.md shows how to use it.
//
// The packets are the same on a serial line as on Bluetooth. There each is framed with its length and a CRC, and sent
// in base64, on lines that begin with a mark. Zephyr's documentation has this under "SMP over console".
package main

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/support/crc"
)

const (
	firstLineMark, laterLineMark = "\x06\x09", "\x04\x14"
	// digitsOnALine keeps a line within Zephyr's 128 bytes, and is a whole number of base64 groups.
	digitsOnALine = 124
	// linePause stands for the line's speed. An emulator's has no limit, and Zephyr has room for only a few lines.
	linePause = 20 * time.Millisecond
	// restartTime is how long after its answer to a reset the firmware has surely restarted.
	restartTime = time.Second
)

func main() {
	backendPort := flag.Uint("backend", 9000, "the port on loopback that the simulation names as its backend")
	serialPort := flag.Uint("serial", 9001, "the port on loopback of the emulator's serial line")
	flag.Parse()
	serial, err := net.DialTCP("tcp", nil, onLoopback(*serialPort))
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.ListenTCP("tcp", onLoopback(*backendPort))
	if err != nil {
		log.Fatal(err)
	}

	var link atomic.Pointer[net.TCPConn]
	go func() {
		readAnswers(serial, func(answer []byte) { passOn(answer, link.Load()) })
		log.Fatal("the serial line has closed")
	}()
	for {
		socket, err := listener.AcceptTCP()
		if err != nil {
			log.Fatal(err)
		}
		link.Store(socket)
		writeRequests(serial, socket)
		_ = socket.Close() // its link has ended
	}
}

func onLoopback(port uint) *net.TCPAddr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)}
}

// passOn gives the simulator an answer. If it answers a reset, the socket is then closed, since a restart ends a
// real link.
func passOn(answer []byte, link *net.TCPConn) {
	if link == nil {
		return
	}
	_, _ = fmt.Fprintf(link, "%x\n", answer) // if the link has ended, the answer is lost with it
	if packet, _ := smp.Parse(answer); packet.Command == smp.Reset {
		time.AfterFunc(restartTime, func() { _ = link.Close() })
	}
}

// writeRequests joins the writes of one link into packets, and sends each down the serial line.
func writeRequests(serial io.Writer, link io.Reader) {
	var writes program.Assembler
	for lines := bufio.NewScanner(link); lines.Scan(); {
		write, _ := hex.DecodeString(lines.Text()) // the simulator sends nothing else
		writes.Add(write)
		if request := writes.Next(smp.Framing); request != nil {
			mark := firstLineMark
			for digits := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, frame(request)), digitsOnALine) {
				_, _ = fmt.Fprintf(serial, "%s%s\n", mark, digits) // readAnswers notices a line that has closed
				mark = laterLineMark
				time.Sleep(linePause)
			}
		}
	}
}

// frame puts a packet between its length and its CRC.
func frame(packet []byte) []byte {
	xmodem, _ := crc.Named("crc16_xmodem")
	framed := append(binary.BigEndian.AppendUint16(nil, uint16(len(packet)+2)), packet...)
	return binary.BigEndian.AppendUint16(framed, uint16(xmodem.Of(packet)))
}

// readAnswers calls found with each packet that comes up the serial line, and logs the firmware's other output.
func readAnswers(serial io.Reader, found func([]byte)) {
	var digits string
	for lines := bufio.NewScanner(serial); lines.Scan(); {
		if _, first, isFirst := strings.Cut(lines.Text(), firstLineMark); isFirst {
			digits = first
		} else if later, isLater := strings.CutPrefix(lines.Text(), laterLineMark); isLater {
			digits += later
		} else {
			log.Printf("%q", lines.Text())
			continue
		}
		framed, _ := base64.StdEncoding.DecodeString(digits) // one that is damaged or unfinished fails the check below
		if len(framed) >= 4 && slices.Equal(framed, frame(framed[2:len(framed)-2])) {
			found(framed[2 : len(framed)-2])
		}
	}
}
