// The messages between the JVM and Rust processes. `src/pipe.rs` is the other end, and lists them.
//
// The package is inside Spark's own because shuffles and the block manager are `private[spark]`.
package org.apache.spark.sparkrs

import java.io._
import java.nio.charset.StandardCharsets.UTF_8

object Tag {
  final val Hello = 1
  final val Ready = 2
  final val Notice = 3
  final val Share = 4
  final val Release = 5
  final val Run = 6
  final val Cancel = 7
  final val Progress = 8
  final val Result = 9
  final val Done = 10
  final val Failed = 11
  final val Stage = 12
  final val Task = 13
  final val Put = 14
  final val Fetch = 15
  final val Keep = 16
  final val Kept = 17
  final val Block = 18
  final val End = 19
}

/** Both directions of a conversation. Any thread may send, and one reads. */
final class Pipe(input: InputStream, output: OutputStream) {
  private val in = new DataInputStream(new BufferedInputStream(input, 1 << 16))
  private val out = new DataOutputStream(new BufferedOutputStream(output, 1 << 16))

  def tag(): Int = in.readUnsignedByte()
  def long(): Long = in.readLong()
  def int(): Int = Math.toIntExact(long())
  def flag(): Boolean = long() != 0
  def text(): String = new String(bytes(), UTF_8)
  def list[T](item: => T): Vector[T] = Vector.fill(int())(item)

  def bytes(): Array[Byte] = {
    val bytes = new Array[Byte](int())
    in.readFully(bytes)
    bytes
  }

  /** The contents of the `Block` messages up to the next `End`. */
  def blocks(): Iterator[Array[Byte]] =
    Iterator.continually(tag()).takeWhile(_ == Tag.Block).map(_ => bytes())

  /** Writes a message, which may wait in the buffer until the next `send`. */
  def write(tag: Int, fields: Any*): Unit = synchronized {
    out.writeByte(tag)
    fields.foreach(field)
  }

  def send(tag: Int, fields: Any*): Unit = synchronized {
    write(tag, fields: _*)
    out.flush()
  }

  private def field(value: Any): Unit = value match {
    case number: Long => out.writeLong(number)
    case number: Int => out.writeLong(number.toLong)
    case flag: Boolean => out.writeLong(if (flag) 1L else 0L)
    case text: String => field(text.getBytes(UTF_8))
    case bytes: Array[Byte] => field(bytes.length); out.write(bytes)
    case items: Vector[_] => field(items.length); items.foreach(field)
  }
}

object Daemon {
  def apply(name: String)(work: => Unit): Thread = {
    val thread = new Thread(s"sparkrs-$name") { override def run(): Unit = work }
    thread.setDaemon(true)
    thread.start()
    thread
  }
}
